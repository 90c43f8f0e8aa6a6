import { ArchivePollingContainer, EntryRejectedError, UnavailableError } from 'spaceunit';

/** A handler that keeps what it stores. Tests set `isDown`, `refuses` and `before`. */
export function archiveOf(more = {}) {
  const archive = {
    stored: [],
    ids: () => archive.stored.map(({ id }) => id),
    calls: [],
    isDown: false,
    refuses: (_properties): boolean => false,
    before: (_entries, _context): unknown => undefined,
    supportsBatchArchiving: () => true,
    async archive(entries, context) {
      archive.calls.push(entries.length);
      await archive.before(entries, context);
      if (archive.isDown) throw new UnavailableError('It is down');
      const refused = entries.filter(({ properties }) => archive.refuses(properties));
      for (const entry of entries) if (!refused.includes(entry)) archive.stored.push(entry.properties);
      const rejections = refused.map((entry) => ({ entry, error: new EntryRejectedError('No good') }));
      if (refused.length > 0) throw new EntryRejectedError('Some are no good', { rejections });
    },
    ...more,
  };
  return archive;
}

export const archiving = (archiveHandler, more = {}) =>
  [ArchivePollingContainer, { name: 'archiver', archiveHandler, ...more }] as const;

/** The figures of a space's one ledger line that are not 0. */
export async function ledgerOf(space) {
  const [{ typeName: _, ...figures }] = await space.ledger();
  return Object.fromEntries(Object.entries(figures).filter(([, figure]) => figure !== 0));
}
