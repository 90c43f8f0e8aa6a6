// Owns a space's file, so that waiting for the disk never blocks the unit's event loop.
import { serve } from '../../../common/thread.js';
import { SpaceFile } from './space-file.js';

serve(new SpaceFile());
