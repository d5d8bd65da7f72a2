export { serve as agent } from "../probe/native/serve.js";
