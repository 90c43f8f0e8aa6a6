import { messageOf } from '../../common/errors.js';
import type { Lifecycle } from '../../kernel/definition.js';
import { callMethod } from '../../kernel/member-hooks.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { SpaceMode } from '../../space/api/space.js';
import type { UnitSettings } from '../settings.js';

/** What a method that is called for a mode is given, if it has a parameter. */
export interface AfterSpaceModeChangeEvent {
  getSpaceMode(): SpaceMode;
  isPrimary(): boolean;
  isBackup(): boolean;
}

/** The method does the work of one with `@PostPrimary`. */
export interface SpaceAfterPrimaryListener {
  onAfterPrimary(event: AfterSpaceModeChangeEvent): unknown;
}

/** The method does the work of one with `@PostBackup`. */
export interface SpaceAfterBackupListener {
  onAfterBackup(event: AfterSpaceModeChangeEvent): unknown;
}

const leadingSpaces = new WeakMap<UnitSettings, EmbeddedSpace>();

/** A unit has the mode of the first embedded space that it makes. Without one, it is always primary. */
export function noteEmbedded<Made extends EmbeddedSpace>(space: Made, settings: UnitSettings): Made {
  if (!leadingSpaces.has(settings)) leadingSpaces.set(settings, space);
  return space;
}

export function leadingSpaceOf(settings: UnitSettings): EmbeddedSpace | undefined {
  return leadingSpaces.get(settings);
}

/** Calls a bean's methods for the unit's mode once it has started, and for each change. One call ends before the next. */
export function modeCallbacks(
  methods: Record<SpaceMode, (string | symbol)[]>,
  settings: UnitSettings,
): Lifecycle<object> {
  const stops = new WeakMap<object, () => Promise<unknown>>();

  async function announce(bean: object, mode: SpaceMode): Promise<void> {
    const event = { getSpaceMode: () => mode, isPrimary: () => mode === 'primary', isBackup: () => mode === 'backup' };
    for (const method of methods[mode]) {
      const { length } = Reflect.get(bean, method) as () => unknown;
      await callMethod(bean, method, length > 0 ? [event] : []);
    }
  }

  function report(bean: object, mode: SpaceMode, error: unknown): void {
    const decorator = mode === 'primary' ? '@PostPrimary' : '@PostBackup';
    settings.logger.error({ err: error }, `${decorator} of ${bean.constructor.name} failed: ${messageOf(error)}`);
  }

  return {
    ready(bean) {
      const space = leadingSpaces.get(settings);
      let last: Promise<unknown> = Promise.resolve();
      const unsubscribe = space?.onModeChange((mode) => {
        last = last.then(() => announce(bean, mode)).catch((error: unknown) => report(bean, mode, error));
      });
      stops.set(bean, () => (unsubscribe?.(), last));
      // A failure of the first call fails the start.
      const first = announce(bean, space?.mode ?? 'primary');
      last = first.catch(() => {});
      return first;
    },
    stop: (bean) => stops.get(bean)?.(),
  };
}
