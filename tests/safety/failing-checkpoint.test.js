// A disk that fails while a checkpoint is saved.
import { testEveryFailure } from "../support/failing.js";
import { hookBeforeAnEdit } from "../support/scenes.js";

for (const name of ["the first checkpoint", "a later checkpoint"]) testEveryFailure(name, ["refused", "done"]);
testEveryFailure("a hook", ["refused"], hookBeforeAnEdit);
