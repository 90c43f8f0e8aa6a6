import type { InstanceStatus, Status } from '../api-types.js';
import { byId, html, keyedList, setText, type View } from './dom.js';
import { showState, entryCount } from './format.js';

type Partition = readonly InstanceStatus[];

const showAll = keyedList<Partition>(byId('partitions'), ([first]) => titleOf(first!), partitionOf);

export function showPartitions({ instances }: Status): void {
  showAll([...Map.groupBy(instances, titleOf).values()]);
}

/** Among several units, an instance's name begins with that of its unit. */
function titleOf({ name, partition }: InstanceStatus): string {
  const end = name.lastIndexOf('/');
  return end === -1 ? `Partition ${partition}` : `${name.slice(0, end)}, partition ${partition}`;
}

function partitionOf([first]: Partition): View<Partition> {
  const [size, list] = [html('span', 'muted'), html('ul')];
  const showInstances = keyedList<InstanceStatus>(list, ({ name }) => name, instanceOf);
  return {
    element: html('li', '', html('h3', '', titleOf(first!), size), list),
    show(instances) {
      const entries = (instances.find(({ role }) => role === 'primary') ?? instances[0])!.entries;
      setText(size, entries === null ? '' : entryCount(entries));
      showInstances(instances);
    },
  };
}

function instanceOf(): View<InstanceStatus> {
  const [badge, note] = [html('span'), html('span', 'muted')];
  return {
    element: html('li', '', badge, note),
    show({ name, role, pid }) {
      showState(badge, role);
      setText(note, `instance ${name}${pid === null ? '' : ` · process ${pid}`}`);
    },
  };
}
