import { isDeepStrictEqual } from 'node:util';
import { propertiesOf } from './entries.js';

const [OUTGOING, INCOMING] = ['spaceunit:outgoing:1', 'spaceunit:incoming:1'];

/** What the audit of a grid can find beside those of audit.ts. */
export const GRID_FINDINGS = {
  notApplied: 'Forwarded, but never applied',
  appliedTwice: 'Forwarded, and applied twice',
  notInSpace: 'Written behind, but missing or stale in the space',
  wrongLedger: 'Figures of the ledger that are wrong',
};

/** A figure of one type, over all partitions and all lives of each. */
const figureIn = (ledger, type, figure) =>
  ledger.filter(({ typeName }) => typeName === type).reduce((sum, line) => sum + line[figure], 0);

export const forwardedIn = (ledger) => figureIn(ledger, OUTGOING, 'written');

/**
 * `receipts` and `totals` are rows of the database, and `accounts` the entries in the space. `ledger` has the lines of
 * each partition at the end and before each wipe.
 */
export function auditGrid(ledgers, { receipts, totals, accounts, ledger }) {
  const findings = Object.fromEntries(Object.keys(GRID_FINDINGS).map((finding) => [finding, []]));

  const [versions, newest] = [new Set(), new Map()];
  for (const { Order: id, Revision: revision } of receipts) {
    const version = `Order ${id} revision ${revision}`;
    if (versions.has(version)) findings.appliedTwice.push(version);
    versions.add(version);
    newest.set(id, Math.max(revision, newest.get(id) ?? 0));
  }
  for (const [id, revision] of ledgers.Order.acknowledged) {
    if (!(newest.get(id) >= revision)) findings.notApplied.push(`Order ${id} revision ${revision}`);
  }
  for (const side of [0, 1]) {
    const counted = totals.find(({ Id }) => Id === side)?.Orders ?? 0;
    const handled = receipts.filter(({ Side }) => Side === side).length;
    if (counted !== handled) {
      findings[counted > handled ? 'appliedTwice' : 'notApplied'].push(`Total ${side} is ${counted}, not ${handled}`);
    }
  }

  const inSpace = new Map(accounts.map((account) => [account.Id, account]));
  for (const [id, revision] of ledgers.Account.acknowledged) {
    const account = inSpace.get(id);
    const isRight = account?.Revision >= revision && isDeepStrictEqual(account, propertiesOf(id, account.Revision));
    if (!isRight) findings.notInSpace.push(`Account ${id}`);
  }

  findings.wrongLedger = faultsOfLedger(ledgers, ledger, receipts.length);
  return findings;
}

function faultsOfLedger(ledgers, ledger, receipts) {
  const faults = [];
  function expect(type, figure, least, most = least) {
    const found = figureIn(ledger, type, figure);
    if (found < least || found > most)
      faults.push(`${type} ${figure} is ${found}, not ${least}${most > least ? ` to ${most}` : ''}`);
  }
  for (const { typeName, written, ...figures } of ledger) {
    if (Object.values(figures).reduce((sum, figure) => sum + figure) !== written)
      faults.push(`${typeName} does not add up`);
  }
  for (const [type, { writes }] of Object.entries(ledgers)) {
    // Each load counts its rows as written.
    const most = type === 'Account' ? Infinity : writes.acknowledged + writes.unanswered;
    expect(type, 'written', writes.acknowledged, most);
  }
  expect('Order', 'taken', receipts);
  expect('Receipt', 'written', receipts);
  expect('Receipt', 'archived', receipts);
  const forwarded = forwardedIn(ledger);
  expect(OUTGOING, 'taken', forwarded);
  expect(INCOMING, 'written', forwarded);
  expect(INCOMING, 'taken', forwarded);
  return faults;
}
