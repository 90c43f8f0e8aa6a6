import { HandlerConfigurer } from './handler-configurer.js';
import { SqliteArchiveOperationHandler, type SqliteArchiveOptions } from './sqlite-handler.js';

export class SqliteArchiveOperationHandlerConfigurer extends HandlerConfigurer<
  SqliteArchiveOptions,
  SqliteArchiveOperationHandler
> {
  constructor() {
    super(SqliteArchiveOperationHandler);
  }

  file(file: string): this {
    return this.set('file', file);
  }
}
