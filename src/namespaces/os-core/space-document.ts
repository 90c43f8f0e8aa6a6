import { option } from '../../common/declaration.js';
import type { Properties } from '../../query/syntax.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { builtIn } from '../built-in.js';

export const spaceDocument = builtIn({
  classNames: ['com.gigaspaces.document.SpaceDocument'],
  type: SpaceDocument,
  options: { typeName: option.text().required(), properties: option.record() },
  constructorArgs: ['typeName', 'properties'],
  create: ({ typeName, properties }: { typeName: string; properties?: Properties }) =>
    new SpaceDocument(typeName, { ...properties }),
});
