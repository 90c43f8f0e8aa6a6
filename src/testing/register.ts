// `node --import spaceunit/register` loads a whole program, such as a test, the way that a unit's classes are loaded.
import { registerLoader } from '../kernel/loader/register.js';

registerLoader({ everything: true });
