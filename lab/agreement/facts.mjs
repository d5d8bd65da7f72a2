// A survey takes longer than a job under emulation, so each state and each library is surveyed only once.
import { load } from "./cache.mjs";
import { LIBRARIES } from "./libraries.mjs";

const surveyOf = (library, state) => load({ library, state }, "snapshot");

/**
 * The scenario's own survey if there is one. Otherwise the hosts as surveyed in this state under another library, with
 * the software of this library's survey of sound hosts. A state that changes a settings file is never borrowed.
 */
export function factsOf(scenario) {
  const { library, state, datConf } = scenario;
  const own = load(scenario, "snapshot");
  if (own || state.includes(".conf")) return own;
  const hardware = Object.keys(LIBRARIES)
    .map((other) => surveyOf(other, state))
    .find(Boolean);
  const software =
    datConf?.map((text) => ({
      libraries: [],
      files: [{ name: "dat.conf", path: "/etc/dat.conf", scope: "system", text }],
    })) ?? surveyOf(library, "sound")?.hosts.map(({ libraries, files }) => ({ libraries, files }));
  return (
    hardware && software && { ...hardware, hosts: hardware.hosts.map((host, at) => ({ ...host, ...software[at] })) }
  );
}

/** `step` is `observation` or `snapshot`. */
export function lacks(scenario, step) {
  return !(step === "snapshot" ? factsOf(scenario) : load(scenario, step));
}
