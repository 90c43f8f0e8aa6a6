// `node --import spaceunit/register` loads a whole program, such as a test, the way that a unit's classes are loaded.
import { register } from 'node:module';
import { registerLoader } from '../kernel/loader/register.js';

registerLoader({ everything: true });
register('./hooks.js', import.meta.url);
