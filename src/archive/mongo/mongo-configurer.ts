import { HandlerConfigurer } from '../database/handler-configurer.js';
import { MongoArchiveOperationHandler } from './mongo-handler.js';
import type { MongoArchiveOptions as Options } from './mongo-options.js';

export class MongoArchiveOperationHandlerConfigurer extends HandlerConfigurer<Options, MongoArchiveOperationHandler> {
  constructor() {
    super(MongoArchiveOperationHandler);
  }

  uri(uri: string): this {
    return this.set('uri', uri);
  }

  config(config: Options['config']): this {
    return this.set('config', config);
  }

  db(db: string): this {
    return this.set('db', db);
  }

  writeConcern(writeConcern: Options['writeConcern']): this {
    return this.set('writeConcern', writeConcern);
  }

  requestTimeout(requestTimeout: number): this {
    return this.set('requestTimeout', requestTimeout);
  }
}
