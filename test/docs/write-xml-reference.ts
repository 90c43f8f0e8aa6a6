import { writeFileSync } from 'node:fs';
import { REFERENCE_FILE, xmlReference } from './xml-reference.ts';

writeFileSync(REFERENCE_FILE, await xmlReference());
