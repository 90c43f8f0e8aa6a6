import type { DatabaseArchiveOperationHandler } from '../../archive/handlers/database-handler.js';
import type { Lifecycle } from '../../kernel/definition.js';

export const HANDLER_LIFECYCLE: Lifecycle<DatabaseArchiveOperationHandler> = { destroy: (bean) => bean.destroy() };
