import type { Properties } from '../../query/syntax.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { builtIn } from '../built-in.js';
import { TEXT } from '../option-specs.js';

export const spaceDocument = builtIn({
  classNames: ['com.gigaspaces.document.SpaceDocument'],
  type: SpaceDocument,
  options: { typeName: { ...TEXT, required: true }, properties: { type: 'properties' } },
  constructorArgs: ['typeName', 'properties'],
  create: ({ typeName, properties }: { typeName: string; properties?: Properties }) =>
    new SpaceDocument(typeName, { ...properties }),
});
