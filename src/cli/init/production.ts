export const TARGETS = ['docker', 'systemd', 'kubernetes'] as const;
export type Target = (typeof TARGETS)[number];

export interface Service {
  /** Fit for a DNS label, a user and a file. */
  readonly name: string;
  /** The unit's longest `shutdown-timeout`, in milliseconds. */
  readonly shutdownTimeout: number;
  /** Environment variables for the unit's own files, each with a path inside the volume. */
  readonly files: Readonly<Record<string, string>>;
}

/** A stop can wait this often in a row: for containers, twice for notify containers, for tasks, twice for write-behind. */
const WAITS = 6;
/** For destroy methods, and for closing spaces and connections. */
const SPARE_SECONDS = 10;

const MAIN = 'node_modules/spaceunit/dist/cli/main.js';

function graceOf({ shutdownTimeout }: Service): { seconds: number; reason: string } {
  return {
    seconds: Math.ceil((WAITS * shutdownTimeout) / 1000) + SPARE_SECONDS,
    reason: `${WAITS} times the longest shutdown-timeout (${shutdownTimeout} ms), and ${SPARE_SECONDS} s more.`,
  };
}

function variablesOf({ files }: Service, volume: string): string[] {
  return ['NODE_ENV=production', ...Object.entries(files).map(([name, path]) => `${name}=${volume}/${path}`)];
}

const dockerfile = (service: Service): string => `# docker build -t ${service.name} .
# docker run --stop-timeout ${graceOf(service).seconds} -v ${service.name}-data:/data -e SPACEUNIT_HTTP_TOKEN -p 8080:8080 ${service.name}
# The stop timeout is ${graceOf(service).reason}
FROM node:24-slim
ENV ${variablesOf(service, '/data').join(' ')}
WORKDIR /app
COPY . .
RUN npm ci --omit=dev && npm cache clean --force && install -d -o 1000 -g 1000 /data
USER 1000:1000
VOLUME /data
EXPOSE 8080
HEALTHCHECK --start-period=5m CMD ["node", "-e", "fetch('http://127.0.0.1:8080/readyz').then((reply) => process.exit(reply.ok ? 0 : 1))"]
# Not through npm or a shell, so that SIGTERM reaches the unit.
CMD ["node", "${MAIN}", "run", ".", "--data-dir", "/data/spaces", "--http", "0.0.0.0:8080"]
`;

const DOCKER_IGNORE = '.git\n.env\n.env.*\n.spaceunit\nnode_modules\n/archive\n*.db\n*.db-shm\n*.db-wal\n';

function systemdUnit(service: Service): string {
  const { name } = service;
  const { seconds, reason } = graceOf(service);
  return `# Put the unit in /opt/${name}, run npm ci --omit=dev there, and then:
# systemctl enable --now /opt/${name}/deploy/${name}.service
[Unit]
Description=The processing unit ${name}
Wants=network-online.target
After=network-online.target

[Service]
Type=exec
WorkingDirectory=/opt/${name}
Environment=${variablesOf(service, `/var/lib/${name}`).join(' ')}
EnvironmentFile=-/etc/${name}.env
ExecStart=/usr/bin/env node ${MAIN} run . --data-dir /var/lib/${name}/spaces --http 8080
# The service counts as started once it is ready.
ExecStartPost=/usr/bin/env node -e "setInterval(() => fetch('http://127.0.0.1:8080/readyz').then((reply) => reply.ok && process.exit(), () => {}), 200)"
TimeoutStartSec=300
Restart=on-failure
RestartSec=2
# Only the launcher gets SIGTERM, and stops its own processes in order.
KillMode=mixed
# ${reason}
TimeoutStopSec=${seconds}
# It runs as a user of its own, and can write only to /var/lib/${name}.
DynamicUser=yes
StateDirectory=${name}

[Install]
WantedBy=multi-user.target
`;
}

function manifest(service: Service): string {
  const { name } = service;
  const { seconds, reason } = graceOf(service);
  return `# kubectl create secret generic ${name} --from-literal=SPACEUNIT_HTTP_TOKEN="$(openssl rand -hex 32)"
# kubectl apply -f deploy/kubernetes.yaml
apiVersion: v1
kind: Service
metadata:
  name: ${name}
spec:
  selector:
    app.kubernetes.io/name: ${name}
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ${name}
spec:
  serviceName: ${name}
  # Each replica would have entries of its own. To share them, use a grid.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: ${name}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: ${name}
    spec:
      # ${reason}
      terminationGracePeriodSeconds: ${seconds}
      # The variables of services could be taken for the values of placeholders.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
      containers:
        - name: unit
          # Where you have pushed the image of the Dockerfile.
          image: ${name}:1
          ports:
            - name: http
              containerPort: 8080
          envFrom:
            - secretRef:
                name: ${name}
          volumeMounts:
            - name: data
              mountPath: /data
          # Loading a large space keeps the process busy, which is no reason to kill it.
          startupProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
`;
}

/** The files for each target, by path. */
export function productionFiles(targets: readonly Target[], service: Service): Record<string, string> {
  const hasImage = targets.includes('docker') || targets.includes('kubernetes');
  return {
    ...(hasImage && { Dockerfile: dockerfile(service), '.dockerignore': DOCKER_IGNORE }),
    ...(targets.includes('systemd') && { [`deploy/${service.name}.service`]: systemdUnit(service) }),
    ...(targets.includes('kubernetes') && { 'deploy/kubernetes.yaml': manifest(service) }),
  };
}

/** It starts with a letter, as a service's name must, and is nothing that YAML reads as another kind of value. */
export function serviceNameOf(folderName: string): string {
  const name = (folderName.toLowerCase().match(/[a-z\d]+/g) ?? []).join('-');
  const isFit = /^[a-z]/.test(name) && !/^(y|n|yes|no|on|off|true|false|null)$/.test(name);
  return (isFit ? name : `unit-${name}`).slice(0, 30).replace(/-$/, '');
}
