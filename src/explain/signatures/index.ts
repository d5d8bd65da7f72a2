import type { Library } from "../signature.js";
import { ucx } from "./ucx.js";
import { verbs } from "./verbs.js";

export const LIBRARIES: Library[] = [ucx, verbs];
