// Saves what the XSDs declare, so that no start has to read them for it.
import { saveBundledVocabulary } from '#dist/config/schema/schemas.js';

await saveBundledVocabulary();
