export { Autowired, Component, PostConstruct, PreDestroy, Value } from './context/decorators.js';
export type { AutowiredOptions, ComponentOptions } from './context/decorators.js';
export type { ClusterInfo, ClusterInfoAware } from './settings.js';
export type { BeanRecipe, CustomElement, CustomNamespace } from './custom/custom-namespace.js';
export {
  ClusterInfoContext,
  GigaSpaceContext,
  PostBackup,
  PostPrimary,
  type GigaSpaceContextOptions,
} from './os-core/decorators.js';
export { Scheduled, type ScheduledOptions } from './scheduling/decorators.js';
export { Transactional, type TransactionalOptions } from './tx/decorators.js';
