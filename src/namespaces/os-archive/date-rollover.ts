import { clockOf } from '../../common/cron.js';
import { type OptionsOf, readOptions } from '../../common/declaration.js';
import { beanDefinition } from '../../kernel/definition.js';
import { inner } from '../../kernel/values.js';
import type { SqlDataSource } from '../../persistency/sources/sql-data-source.js';
import { ColdTier } from '../../rollover/cold/cold-tier.js';
import { DateRollover } from '../../rollover/date-rollover.js';
import { coldDatesFilter } from '../../rollover/load-filter.js';
import { DATE_ROLLOVER_OPTIONS, ROLL_OPTIONS, rolloverSettings } from '../../rollover/options.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { GIGA_SPACE } from '../os-core/giga-space.js';
import { loadFiltersOf } from '../os-core/persistency.js';
import { beanIn, knownOptions } from '../static-values.js';

export const dateRollover = builtIn({
  classNames: ['spaceunit#DateRollover'],
  type: DateRollover,
  options: DATE_ROLLOVER_OPTIONS,
  autowired: ['gigaSpace'],
  check(options) {
    const settings = settingsOf(options);
    if (settings?.cron !== undefined) clockOf(settings.cron, settings.calendar.timeZone);
  },
  checkWiring: filterInitialLoad,
  lifecycle: {
    start: (bean) => bean.start(),
    stop: (bean) => bean.stop(),
    destroy: (bean) => bean.stop(),
    idle: (bean) => bean.idle(),
  },
});

function settingsOf(options: BuiltInOptions) {
  const known = knownOptions<OptionsOf<typeof ROLL_OPTIONS>>(options);
  return known && rolloverSettings(readOptions(ROLL_OPTIONS, known));
}

/** The space loads before the roll-over can exist, so a bean of its own tells the space which dates to leave out. */
function filterInitialLoad(options: BuiltInOptions): void {
  const { context, location } = options;
  const source = options.given('dataSource')?.value;
  const gigaSpaces = [...context.registry.withInnerBeans()].filter(({ type }) => type && GIGA_SPACE.accepts(type));
  const gigaSpace = optionsOf(beanIn(options, 'gigaSpace') ?? (gigaSpaces.length === 1 ? gigaSpaces[0] : undefined));
  const space = gigaSpace && beanIn(gigaSpace, 'space');
  const filters = loadFiltersOf(optionsOf(space));
  if (!space || !filters || !source) return;
  const definition = beanDefinition({
    location,
    inputs: [source],
    create([dataSource]) {
      const settings = settingsOf(options);
      if (settings) filters.push(coldDatesFilter(new ColdTier(dataSource as SqlDataSource, settings), settings));
      return {};
    },
  });
  space.dependsOn.push(inner(definition));
}
