import { expect } from 'chai';
import { documentsOf, writeDocuments } from '#dist/sources/write-records.js';
import { closeSpaces, openSpace, temporaryFolder } from '../support/spaces.js';

const MEMBERS = [
  '"a":1,"a":2',
  '"a":12345678901234567890,"b":9007199254740993',
  '"a":-0,"b":[-0.0]',
  '"a":1e400,"b":1e-400,"c":1.10',
  '"__proto__":{"x":1},"o":{"__proto__":null}',
  '"a":\n1',
  '"a":\r1,\t"b":"\u2028\x7f😀"',
  '"a":"\\ud800"',
  '"a":"\ud800"',
  '"a":{"$date":"2020-01-01T00:00:00Z"}',
  '"a":{"\\u0024date":"2020-01-01T00:00:00Z"}',
  `"a":${'['.repeat(40)}${']'.repeat(40)}`,
];

describe('The text of a record in a data directory', () => {
  afterEach(closeSpaces);

  for (const [kind, type] of Object.entries({
    'no declared id': {},
    'generated ids': { idProperty: 'id', autoGenerateId: true },
    'a version property': { versionProperty: 'version' },
  })) {
    it(`gives the same entry after a restart, for a type with ${kind}`, async () => {
      const options = { dataDir: temporaryFolder(), types: [{ typeName: 'Event', ...type }] };
      const { gigaSpace, space } = await openSpace(options);
      const lines = MEMBERS.flatMap((one, id) => [`{"id":${id},${one}}`, `\ufeff {${one}} `, `{"id":null,${one}}`]);
      const attempts = await documentsOf(
        lines.map((data) => ({ data })),
        gigaSpace,
        'Event',
      );
      await writeDocuments(attempts, gigaSpace);
      // By now a document may have been told its id.
      await writeDocuments(attempts, gigaSpace);
      expect(attempts.filter(({ error }) => error)).to.eql([]);
      const before = await gigaSpace.readMultiple('Event');
      await space.destroy();

      const after = await (await openSpace(options)).gigaSpace.readMultiple('Event');
      expect(after).to.have.length.of.at.least(lines.length).and.deep.members(before);
    });
  }
});
