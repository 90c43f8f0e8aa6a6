import { serve } from '../../common/thread.js';
import { Encoder } from './encoder.js';

serve(new Encoder());
