import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getRawAsset } from "node:sea";

/**
 * Loads a native module that the single executable carries. dlopen needs a file, so each process writes its own into a
 * private folder, for only as long as loading takes. Clusters often mount one or another of these places noexec.
 */
export function loadEmbeddedAddon(name: string): unknown {
  const places = [tmpdir(), "/dev/shm", "/var/tmp", process.env.XDG_RUNTIME_DIR, process.env.HOME];
  const failures: unknown[] = [];
  for (const place of places) {
    try {
      if (place) return loadThrough(place, name);
    } catch (error) {
      failures.push(error);
    }
  }
  throw failures[0];
}

function loadThrough(place: string, name: string): unknown {
  const folder = mkdtempSync(join(place, "wireup-"));
  try {
    const addon = { exports: {} };
    writeFileSync(join(folder, name), new Uint8Array(getRawAsset(name) as ArrayBuffer));
    process.dlopen(addon, join(folder, name));
    return addon.exports;
  } finally {
    try {
      rmSync(folder, { recursive: true });
    } catch {
      // NFS keeps a mapped file until the process ends, and the folder with it.
    }
  }
}
