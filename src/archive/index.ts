export type { ArchiveContext, ArchiveOperationHandler } from './handler.js';
