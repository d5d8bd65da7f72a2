export { connect } from "./connect/connect.js";
export { streamControl } from "./connect/control.js";
export { listen } from "./connect/listen.js";
export { connectPorts } from "./connect/ports.js";
export { RdmaError, type RdmaErrorCode, type Step } from "./errors.js";
export { createGroup } from "./group/group.js";
export { joinGroup } from "./group/join.js";
export { listDevices } from "./native/devices.js";
export type * from "./types.js";
