import { writeFileSync } from 'node:fs';
import { bundledSchemas } from './schemas.ts';
import { REFERENCE_FILE, xmlReference } from './xml-reference.ts';

// The reference is read from the schemas, so they come first.
for (const { file, generated } of await bundledSchemas()) writeFileSync(file, generated);
writeFileSync(REFERENCE_FILE, await xmlReference());
