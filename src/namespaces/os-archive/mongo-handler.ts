import { MongoArchiveOperationHandler } from '../../archive/handlers/mongo-handler.js';
import { mongoSettings } from '../../connectors/mongo/options.js';
import { OptionError } from '../../common/options.js';
import { kindWithMethod } from '../../kernel/kinds.js';
import { builtIn } from '../built-in.js';
import { NUMBER, TEXT } from '../option-specs.js';
import { HANDLER_LIFECYCLE, HANDLER_OPTIONS, knownOptions } from './handler.js';

export const mongoHandler = builtIn({
  classNames: [
    'com.gigaspaces.persistency.archive.MongoArchiveOperationHandler',
    'spaceunit#MongoArchiveOperationHandler',
  ],
  type: MongoArchiveOperationHandler,
  options: {
    ...HANDLER_OPTIONS,
    uri: TEXT,
    config: { type: kindWithMethod('a MongoClient', 'db'), aliases: ['configRef'] },
    db: TEXT,
    writeConcern: TEXT,
    requestTimeout: NUMBER,
  },
  check(options) {
    const client = options.given('config');
    if (client && options.given('uri')) throw new OptionError('uri', `cannot be given together with ${client.label}`);
    const known = knownOptions(options, ['config']);
    // The client does not exist yet, and any address will do to judge the rest.
    if (known) mongoSettings(client ? { ...known, uri: 'mongodb://client' } : known);
  },
  lifecycle: HANDLER_LIFECYCLE,
});
