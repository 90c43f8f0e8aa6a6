import { MONGO_ARCHIVE_OPTIONS, MongoArchiveOperationHandler } from '../../archive/handlers/mongo-handler.js';
import { builtIn } from '../built-in.js';
import { HANDLER_LIFECYCLE } from './handler.js';
import { checkMongo, mongoLocation } from './mongo-client.js';

export const mongoHandler = builtIn({
  classNames: [
    'com.gigaspaces.persistency.archive.MongoArchiveOperationHandler',
    'spaceunit#MongoArchiveOperationHandler',
  ],
  type: MongoArchiveOperationHandler,
  options: MONGO_ARCHIVE_OPTIONS,
  aliases: { configRef: 'config' },
  check: checkMongo,
  location: mongoLocation,
  lifecycle: HANDLER_LIFECYCLE,
});
