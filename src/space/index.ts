export type { EntryId, EntryMetadata } from './entry-metadata.js';
export { SpaceDocument } from './space-document.js';
