import { existsSync, realpathSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { cached, fromCondaForge, onPath, run } from './install.ts';

const VERSION = '5.0.9';

// The parent pins the versions of indirect dependencies to those that Cassandra ships with.
const POM = `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>org.apache.cassandra</groupId>
    <artifactId>cassandra-parent</artifactId>
    <version>${VERSION}</version>
    <relativePath/>
  </parent>
  <artifactId>test-node</artifactId>
  <dependencies>
    <dependency>
      <groupId>org.apache.cassandra</groupId>
      <artifactId>cassandra-all</artifactId>
      <version>${VERSION}</version>
    </dependency>
  </dependencies>
</project>`;

/** Cassandra 5.0 runs on nothing newer than Java 17. */
export async function findJava(): Promise<string> {
  const candidates = [process.env.JAVA_HOME && join(process.env.JAVA_HOME, 'bin', 'java'), onPath('java')];
  for (const java of candidates) {
    if (java && existsSync(java) && (await run(java, ['-version'])).stderr.includes('version "17')) return java;
  }
  return fromCondaForge('openjdk=17', 'java', 'set JAVA_HOME to a JDK 17');
}

/** The folder that holds Cassandra's jars. */
export async function findJars(java: string): Promise<string> {
  if (process.env.CASSANDRA_HOME) return join(process.env.CASSANDRA_HOME, 'lib');
  const launcher = onPath('cassandra');
  const home = launcher && dirname(dirname(realpathSync(launcher)));
  // An unrelated program has the same name.
  if (home && existsSync(join(home, 'conf', 'cassandra.yaml'))) return join(home, 'lib');
  const otherwise = 'set CASSANDRA_HOME to an unpacked Apache Cassandra 5.0';
  return join(await cached(`cassandra-${VERSION}`, (folder) => download(POM, folder, 'lib', java, otherwise)), 'lib');
}

/** Copies the jars that a POM depends on from Maven Central into a subfolder. */
export async function download(pom: string, folder: string, subfolder: string, java: string, otherwise: string) {
  const mvn = onPath('mvn') ?? (await fromCondaForge('maven', 'mvn', `${otherwise}, or put mvn on PATH`));
  // Two runs of Maven cannot safely share a local repository.
  const repository = join(folder, 'repository');
  await writeFile(join(folder, 'pom.xml'), pom);
  await run(
    mvn,
    [
      '--batch-mode',
      '--quiet',
      `-Dmaven.repo.local=${repository}`,
      'org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies',
      '-DincludeScope=runtime',
      `-DoutputDirectory=${subfolder}`,
    ],
    { cwd: folder, env: { ...process.env, JAVA_HOME: dirname(dirname(realpathSync(java))) } },
  );
  await rm(repository, { recursive: true });
}
