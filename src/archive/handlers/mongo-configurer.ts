import { HandlerConfigurer } from './handler-configurer.js';
import { MongoArchiveOperationHandler, type MongoArchiveOptions as Options } from './mongo-handler.js';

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
