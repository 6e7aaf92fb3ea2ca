// A disk that fails while git's history and a folder outside the project are brought back.
import { sized } from "../support/chance.js";
import { testEveryFailure } from "../support/failing.js";
import { revertingGit } from "../support/git-scene.js";

testEveryFailure("reverting refs", ["refused", "interrupted"], revertingGit, sized(30, Infinity));
