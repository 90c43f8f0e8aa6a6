import { beansNamespace } from './beans/namespace.js';
import { contextNamespace } from './context/namespace.js';
import type { Namespace } from './namespace.js';
import { utilNamespace } from './util/namespace.js';

/** The namespaces that every unit may use. */
export const STANDARD_NAMESPACES: readonly Namespace[] = [beansNamespace, contextNamespace, utilNamespace];
