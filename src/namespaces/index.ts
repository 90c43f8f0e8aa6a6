export {
  Autowired,
  Component,
  PostConstruct,
  PreDestroy,
  Qualifier,
  Repository,
  Resource,
  Service,
  Value,
} from './context/decorators.js';
export type { AutowiredOptions, ComponentOptions, ResourceOptions } from './context/decorators.js';
export type {
  BeanLevelMergedPropertiesAware,
  BeanLevelProperties,
  BeanLevelPropertiesAware,
} from './context/bean-level-properties.js';
export type {
  AfterSpaceModeChangeEvent,
  SpaceAfterBackupListener,
  SpaceAfterPrimaryListener,
} from './os-core/mode-callbacks.js';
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
export {
  Propagation,
  Transactional,
  type TransactionalOptions,
  TransactionAspectSupport,
  type TransactionStatus,
} from './tx/decorators.js';
