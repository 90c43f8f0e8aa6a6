import { NAMESPACES } from '../../config/element.js';
import { remotingServices } from '../../remoting/decorators.js';
import type { Namespace } from '../namespace.js';
import { switchOn } from '../switches.js';
import { applyRemotingDecorators, REMOTING_ANNOTATIONS } from './apply-decorators.js';
import { remotingEntry, serviceExporter } from './exporter.js';
import { eventDrivenProxy, executorProxy } from './proxies.js';

export const remotingNamespace: Namespace = {
  uri: NAMESPACES['os-remoting'],
  elements: {
    'annotation-support': switchOn(REMOTING_ANNOTATIONS),
    'service-exporter': serviceExporter,
    'executor-proxy': executorProxy,
    'event-driven-proxy': eventDrivenProxy,
  },
  builtIns: [remotingEntry],
  beanClasses: { 'org.openspaces.remoting.RemotingAnnotationBeanPostProcessor': switchOn(REMOTING_ANNOTATIONS) },
  stereotypes: { RemotingService: (type) => remotingServices.inherited(type) !== undefined },
  prepare: (context) => context.eachBean((bean, type) => applyRemotingDecorators(bean, type, context)),
};
