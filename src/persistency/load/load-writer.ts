import { idIn } from '../../query/ids.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { propertiesOf, typeOfEntry, draftOf } from '../../space/entries/entry-forms.js';
import type { SpaceType } from '../../space/entries/types/space-type.js';
import { EntryAlreadyInSpaceError } from '../../space/errors.js';
import { partitionOfDraft } from '../../space/stores/cluster/routing.js';
import type { Draft } from '../../space/stores/store.js';
import type { LoadCounter } from './load-report.js';
import type { LoadTarget } from './load-target.js';

/** Writes the entries that belong in this partition, and accounts for all the others. */
export class LoadWriter {
  constructor(
    private readonly space: EmbeddedSpace,
    private readonly target: LoadTarget,
    private readonly counter: LoadCounter,
    private readonly admit: (drafts: readonly Draft[]) => Promise<readonly Draft[]>,
  ) {}

  async write(entries: readonly object[]): Promise<void> {
    const own: Draft[] = [];
    for (const entry of entries) {
      const type = this.space.types.of(typeOfEntry(entry));
      if (!this.#belongs(entry, type)) continue;
      const draft = draftOf(entry, type);
      // A write counts the version up, and a row keeps its own.
      own.push(draft.version > 0 ? { ...draft, version: draft.version - 1 } : draft);
    }
    const drafts = await this.admit(own);
    if (drafts.length === 0) return;
    (await this.target.write(drafts)).forEach((outcome, place) => {
      if (!outcome) this.counter.kept++;
      else if (outcome instanceof EntryAlreadyInSpaceError) this.counter.lose(drafts[place]!.type.name, 'duplicates');
      else if (outcome instanceof Error) throw outcome;
      else this.counter.loaded++;
    });
  }

  #belongs(entry: object, type: SpaceType): boolean {
    const { space, counter } = this;
    const { partitions } = space;
    const properties = propertiesOf(entry);
    const id = idIn(properties, type.declaredId);
    const hasId = Array.isArray(id) ? id.every((part) => part != null) : id != null;
    const here = space.instance - 1;
    const isRouted = partitions > 1 && (hasId || type.routingProperty !== undefined);
    const routing = isRouted ? partitionOfDraft({ type, id, properties } as Draft, partitions) : undefined;
    if (typeof routing === 'number' && routing !== here) counter.elsewhere++;
    else if (!hasId && !(type.autoGenerateId && (partitions === 1 || routing === here)))
      counter.lose(type.name, 'withoutId');
    else if (routing instanceof Error) counter.lose(type.name, 'withoutRouting');
    else return true;
    return false;
  }
}
