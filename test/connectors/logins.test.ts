import { expect } from 'chai';
import { MongoArchiveOperationHandler, MongoDataSource, SqlDataSource } from 'spaceunit';
import { maskSecrets } from '#dist/config/mask-secrets.js';
import { parseAddress } from '#dist/connectors/valkey/address.js';

describe('A password in a URL', () => {
  for (const [place, reserved, read] of [
    ['mongodb://app:PASSWORD@db.invalid/a', '%@:/?#[]', (uri) => new MongoArchiveOperationHandler({ uri })],
    ['mongodb+srv://app:PASSWORD@db.invalid/a', '%@:/?#[]', (uri) => new MongoDataSource({ uri })],
    ['postgres://app:PASSWORD@db.invalid/a', '%@/?#', (url) => new SqlDataSource({ url })],
    ['mysql://app:PASSWORD@db.invalid:3306/a', '%@/?#', (url) => new SqlDataSource({ url })],
    ['valkey://:PASSWORD@db.invalid', '%/?#', parseAddress],
  ] as [string, string, (url: string) => unknown][]) {
    const refusalOf = (url: string): string => {
      try {
        read(url);
      } catch (error) {
        return error.message;
      }
      return expect.fail(`${url} was accepted`);
    };

    it(`is refused with advice, and not shown, until it is encoded: ${place}`, () => {
      for (const password of [...reserved.split('').map((sign) => `12${sign}hunter`), 'hunter%', 'hunter%ff']) {
        const message = refusalOf(place.replace('PASSWORD', password));
        expect(maskSecrets(message)).to.equal(message).and.include('percent-encoded').and.not.include('hunter');
        read(place.replace('PASSWORD', encodeURIComponent(password)));
      }
    });

    it(`leaves the advice on another mistake readable: ${place}`, () => {
      const message = refusalOf(`x${place}`);
      expect(maskSecrets(message)).to.equal(message).and.include('must look like');
    });
  }
});
