import { HandlerConfigurer } from './handler-configurer.js';
import { CassandraArchiveOperationHandler, type CassandraArchiveOptions as Options } from './cassandra-handler.js';

export class CassandraArchiveOperationHandlerConfigurer extends HandlerConfigurer<
  Options,
  CassandraArchiveOperationHandler
> {
  constructor() {
    super(CassandraArchiveOperationHandler);
  }

  hosts(hosts: Options['hosts']): this {
    return this.set('hosts', hosts);
  }

  port(port: number): this {
    return this.set('port', port);
  }

  keyspace(keyspace: string): this {
    return this.set('keyspace', keyspace);
  }

  localDataCenter(localDataCenter: string): this {
    return this.set('localDataCenter', localDataCenter);
  }

  writeConsistency(writeConsistency: Options['writeConsistency']): this {
    return this.set('writeConsistency', writeConsistency);
  }

  username(username: string): this {
    return this.set('username', username);
  }

  password(password: string): this {
    return this.set('password', password);
  }

  tls(tls: boolean): this {
    return this.set('tls', tls);
  }

  tlsCaFile(tlsCaFile: string): this {
    return this.set('tlsCaFile', tlsCaFile);
  }

  replication(replication: Options['replication']): this {
    return this.set('replication', replication);
  }

  requestTimeout(requestTimeout: number): this {
    return this.set('requestTimeout', requestTimeout);
  }
}
