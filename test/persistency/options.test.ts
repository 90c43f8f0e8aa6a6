import { expect } from 'chai';
import { MongoDataSource, PersistentSpace, SpaceUnitError, SqlDataSource } from 'spaceunit';

const url = 'sqlite:unused.db';

describe('a misspelt option of persistency', () => {
  for (const [meant, create] of Object.entries({
    dataSource: () => new PersistentSpace({ name: 'a', datasource: {} }),
    dataDir: () => new PersistentSpace({ name: 'a', dataDirr: 'data' }),
    batchSize: () =>
      new PersistentSpace({ name: 'a', syncEndpoint: { synchronize() {} }, writeBehind: { batchsize: 1 } }),
    mappings: () => new SqlDataSource({ url, mapping: [] }),
    writeConcern: () => new MongoDataSource({ uri: 'mongodb://127.0.0.1/unused', writeConcerns: 1 }),
    table: () => new SqlDataSource({ url, mappings: [{ type: 'A', tabel: 'a' }] }),
    property: () => new SqlDataSource({ url, mappings: [{ type: 'A', columns: [{ name: 'a', propety: 'b' }] }] }),
  })) {
    it(`is an error that suggests ${meant}`, () => {
      expect(create).to.throw(SpaceUnitError, new RegExp(`is no option\\. Did you mean .?${meant}`));
    });
  }
});
