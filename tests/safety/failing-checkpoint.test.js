// A disk that fails while a checkpoint is saved.
import { testEveryFailure } from "../support/failing.js";

for (const name of ["the first checkpoint", "a later checkpoint"]) testEveryFailure(name, ["refused", "done"]);
