// A disk that fails while a checkpoint is saved.
import { sized } from "../support/chance.js";
import { testEveryFailure } from "../support/failing.js";
import { hookBeforeAnEdit, hookWithNoVault, largeCheckpoint } from "../support/scenes.js";

for (const name of ["the first checkpoint", "a later checkpoint"]) testEveryFailure(name, ["refused", "done"]);
testEveryFailure("a hook", ["refused"], hookBeforeAnEdit);
testEveryFailure("a hook with no vault", ["refused"], hookWithNoVault);
testEveryFailure("a large checkpoint", ["refused"], largeCheckpoint, sized(9, 90));
