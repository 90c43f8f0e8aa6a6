import { expect } from 'chai';
import { propertiesOf } from './entries.js';
import { auditGrid } from './grid-audit.js';
import { Ledger } from './ledger.js';

const NOTHING = { notApplied: [], appliedTwice: [], notInSpace: [], wrongLedger: [] };

describe("The audit of a grid's chaos run", () => {
  let ledgers, evidence;
  const lineOf = (type) => evidence.ledger.find(({ typeName }) => typeName === type);
  const findings = () => auditGrid(ledgers, evidence);

  beforeEach(() => {
    ledgers = { Order: new Ledger(), Account: new Ledger() };
    for (const ledger of Object.values(ledgers)) for (const id of [1, 1, 2]) ledger.acknowledge(ledger.issue(id));
    const line = (typeName, figures) => ({ typeName, written: 0, waiting: 0, taken: 0, archived: 0, ...figures });
    evidence = {
      receipts: [
        { Side: 0, Order: 1, Revision: 2 },
        { Side: 1, Order: 2, Revision: 1 },
      ],
      totals: [0, 1].map((Id) => ({ Id, Orders: 1 })),
      accounts: [propertiesOf(1, 2), propertiesOf(2, 1)],
      ledger: [
        line('Order', { written: 3, taken: 2, replaced: 1 }),
        line('Account', { written: 3, waiting: 2, replaced: 1 }),
        line('Receipt', { written: 2, archived: 2 }),
        line('spaceunit:outgoing:1', { written: 6, taken: 6 }),
        line('spaceunit:incoming:1', { written: 6, taken: 6 }),
      ],
    };
  });

  it('finds nothing in a sound run', () => expect(findings()).to.eql(NOTHING));

  it('finds a write or an increment that was applied twice', () => {
    evidence.receipts.push(evidence.receipts[0]);
    evidence.totals.forEach((total) => total.Orders++);
    expect(findings().appliedTwice).to.eql(['Order 1 revision 2', 'Total 1 is 2, not 1']);
  });

  it('finds a write or an increment that was lost', () => {
    evidence.receipts[0].Revision = 1;
    evidence.totals.pop();
    expect(findings()).to.eql({ ...NOTHING, notApplied: ['Order 1 revision 2', 'Total 1 is 0, not 1'] });
  });

  it('finds an entry that a load has left out, or taken back to an older version', () => {
    evidence.accounts = [propertiesOf(1, 1)];
    expect(findings()).to.eql({ ...NOTHING, notInSpace: ['Account 1', 'Account 2'] });
  });

  it('finds a ledger that does not add up, or counts what did not happen', () => {
    lineOf('Account').waiting--;
    Object.assign(lineOf('Order'), { written: 4, replaced: 2 });
    Object.assign(lineOf('spaceunit:incoming:1'), { taken: 5, parked: 1 });
    expect(findings().wrongLedger).to.eql([
      'Account does not add up',
      'Order written is 4, not 3',
      'spaceunit:incoming:1 taken is 5, not 6',
    ]);
  });
});
