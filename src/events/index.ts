export { EntryRejectedError, SetupError, UnavailableError, type Rejection } from './faults.js';
