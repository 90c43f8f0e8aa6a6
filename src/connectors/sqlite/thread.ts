import { serve } from '../../common/thread.js';
import { SqliteConnection } from './connection.js';

serve(new SqliteConnection());
