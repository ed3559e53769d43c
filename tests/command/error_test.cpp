// Each error has a place, a cause and the right exit status.
#include <doctest/doctest.h>

#include "tests/support/command_run.h"

namespace cnum::test {
namespace {

struct Case {
  std::string script;
  std::string place;
  std::string cause;
};

void check_errors(int status, const std::vector<Case>& cases) {
  const Workplace workplace;
  for (const Case& bad : cases) {
    workplace.write("s.cdo", bad.script);
    const Outcome outcome = cnum({"-b", "ref", "s.cdo"});
    const std::string error = outcome.errors.substr(0, outcome.errors.find('\n'));
    INFO(bad.script, "\n", outcome.errors);
    CHECK(outcome.status == status);
    CHECK(error.starts_with("s.cdo:" + bad.place + ": error: "));
    CHECK(error.find(bad.cause) != std::string::npos);
    CHECK(outcome.out.empty());
  }
}

}  // namespace

TEST_CASE("syntax errors") {
  check_errors(2, {
                      {"PRINT 1\nx = 1 +", "2:7", "expected a value after this '+'"},
                      {"x = (1 + 2", "1:5", "'(' is never closed"},
                      {"def g < 1 2 3\nPRINT 1", "2:1", "the '<' on line 1 is still open"},
                      {"x = (1))", "1:8", "found ')'"},
                      {"a = 1\nx = a--a", "2:6", "a comment needs a space"},
                      {"x = [1 - 1]", "1:8", "a sign must touch its number"},
                      {"x = [1 2; 3]", "1:11", "this row has 1 entries but the first has 2"},
                      {"x = []", "1:5", "at least one entry"},
                      {"x = 1e999", "1:5", "out of a number's range"},
                      {"x = 0 < 1 < 2", "1:11", "do not chain"},
                      {"if 1 = 1\nend", "1:6", "write == to compare"},
                      {"größe = “a”", "1:9", "U+201C"},
                      {"PRINT \"abc\nPRINT 1", "1:11", "a closing '\"'"},
                      {"PRINT \"{1:123}\"", "1:8", "a format is"},
                      {"PRINT $0", "1:7", "count from $1"},
                      {"NEW a 1 1 fill=1 + 2", "1:18", "operands come first"},
                      {"PRINT 1\nPRINT \"gr\xF6\xDF\"", "2:10", "not UTF-8"},
                      {"PRINT 1 -- \xE2\x82", "1:12", "not UTF-8"},
                      {std::string("P\0R\0", 4), "1:2", "not UTF-8"},
                      {"repeat 2\nif 1\nend", "1:1", "'repeat' has no 'end'"},
                      {"end", "1:1", "no block to close"},
                      {"where 1\nelse\nend", "2:1", "not directly inside an 'if'"},
                      {"if 1\nelse\nelse\nend", "3:1", "expected 'end'"},
                      {"def If z=1", "1:5", "opens a statement"},
                      {"def g < 1 2 3 4 >", "1:7", "3 for 1x1 or 19 for 3x3"},
                      {"def g { $0+ } z=0", "1:11", "takes 2 from the stack, which has 1"},
                      {"def g { $0 $0 } z=0", "1:15", "must end with one value, but has 2"},
                      {"def g { $q } z=0", "1:9", "$a to $p"},
                      {"def g { $0 2* } z=0", "1:12", "ends with ';'"},
                  });
}

TEST_CASE("habits from other languages get advice") {
  check_errors(2, {
                      {"// remark", "1:1", "a comment starts with --"},
                      {"x = 1 && 2", "1:7", "and, or, not"},
                      {"x = 2 ** 3", "1:8", "with ^"},
                      {"x += 1", "1:4", "x = x + 1"},
                      {"dx/dt = 1", "1:7", "x' = ..."},
                      {"a[1,1] = 5", "1:8", "where row() == r"},
                      {"elif x == 2", "1:9", "else if"},
                      {"for i = 1 to 3", "1:11", "repeat N as i"},
                      {"PRINT \"{1:d}\"", "1:11", "a format starts with a number"},
                      {"function f(a) a + 1", "1:1", "function name(a, b) ="},
                      {"for i = 1 to 3", "1:11", "repeat N as i"},
                      {"PRINT \"a}\"", "1:9", "}} for a brace"},
                      {"ASSERT count(1) == 0", "1:17", "an expression goes in ( )"},
                      {"x = [k 1]", "1:6", "a register or a sum goes in ( )"},
                      {"def g z=1\n  A=[2]", "2:3", "a def ends with its line"},
                      {"def g z=1\nb = g(1)", "2:5", "on a line of its own: g U X0 OUT [TIME]"},
                      {"def g z=1\ng [1] 0 2", "2:9", "the OUT of g U X0 OUT [TIME]"},
                  });
}

TEST_CASE("errors that the checker finds") {
  check_errors(2, {
                      {"PRINT 1\nNWE a 2 2", "2:1", "did you mean 'NEW'?"},
                      {"edge 0 [0] a", "1:1", "include ip.cdo"},
                      {"if 1\ndef g z=1\nend\ng 0 [0] a", "4:1", "holds only inside its block"},
                      {"NEW a 2", "1:1", "found 2 operands but expected: NEW OUT HEIGHT WIDTH"},
                      {"COPY 1 a 1 1", "1:12", "found 4 operands"},
                      {"NEW a 2.5 2", "1:7", "height must be a whole number from 1"},
                      {"NEW 3 2 2", "1:5", "a register to write"},
                      {"NEW a 2 2 fil=1", "1:11", "did you mean 'fill'?"},
                      {"NEW a 2 2 fill=1 FILL=2", "1:18", "given twice"},
                      {"INPUT a.png b.png", "1:13", "both operands look like files"},
                      {"COPY a.png b", "1:6", "read with INPUT"},
                      {"def g dt=0", "1:10", "dt must be a number above 0, but is 0"},
                      {"def g A=[1 2]", "1:9", "odd sides"},
                      {"def g z=0\ng 0 [0] a -1", "2:11", "time must be a number of at least 0 or settle"},
                      {"def g z=0\ng 0 [0] a method=huen", "2:18", "did you mean 'heun'?"},
                      {"def g z=0\ng 0 [0] a state=a", "2:17", "writes 'a' twice"},
                      {"def g z=(k)\ng 0 [0] a", "1:10", "'k' is read before it is written"},
                      {"photo = 1\nPRINT phto", "2:7", "did you mean 'photo'?"},
                      {"again:\nADD a 1 a\njump again 3", "2:5", "'a' is read before it is written"},
                      {"n = 1\nproc p\nPRINT n\nend", "3:7", "a proc sees only its operands and the params"},
                      {"proc p a b\nb = a\nend\np nowhere b", "4:1", "'nowhere' is read before it is written"},
                      {"proc p a a\nend", "1:10", "two operands are called 'a'"},
                      {"proc p a\nend\np", "3:1", "expected: p a"},
                      {"if 1\nproc p\nend\nend", "2:1", "outside every block"},
                      {"x = sqtr(2)", "1:5", "did you mean 'sqrt'?"},
                      {"x = max([1])", "1:5", "use maxval"},
                      {"a = 1\nx = a[] + 1", "2:5", "an empty []"},
                      {"a = 1\nx = stencil([1], sum(a[]))", "2:22", "an empty []"},
                      {"x = 1 dt=1", "1:7", "only boundary"},
                      {"x' = 1", "1:1", "inside: dynamics"},
                      {"break", "1:1", "not inside a repeat or a while"},
                      {"repeat 1.5\nend", "1:8", "a whole number"},
                      {"again:\njump agian 1", "2:6", "did you mean 'again'?"},
                      {"a:\na:", "2:1", "already on line 1"},
                      {"jump 99 1", "1:6", "cannot jump to line 99"},
                      {"jump 3 1\nif 1\nPRINT 1\nend", "1:6", "inside the block that opens on line 2"},
                      {"include absent.cdo", "1:9", "cannot find absent.cdo"},
                      {"dynamics d x\nend", "1:1", "needs an equation"},
                      {"dynamics d x\ny' = 1\nend", "2:1", "'y' is no operand"},
                      {"dynamics d x\nx' = 1\nx' = 2\nend", "3:1", "already has an equation"},
                      {"dynamics d x\nx = 1\nend", "2:1", "cannot be assigned"},
                      {"dynamics d x\nx' = k\nend", "2:6", "'k' is no operand, param or earlier value"},
                      {"dynamics d x\nx' = 1\nend\nd 1 5", "4:3", "a register to write"},
                      {"PRINT 1\nPRINT $1", "2:7", "needs $1"},
                  });
}

TEST_CASE("an unknown function is not corrected to an unrelated one") {
  for (const std::string name : {"sinc", "erf", "cov", "atan3", "logit"})
    CHECK(cnum({"-e", "x = " + name + "(2)"}).errors.find("did you mean") == std::string::npos);
}

TEST_CASE("errors while running") {
  check_errors(1, {
                      {"if 0\na = 1\nend\nPRINT a", "4:7", "'a' is read before it is written"},
                      {"x = [1 2] + [1; 2]", "1:11", "1 x 2 and 2 x 1"},
                      {"x = \"a\" + 1", "1:9", "found the text \"a\""},
                      {"n = 0\nNEW a 1 n", "2:9", "width must be a whole number from 1"},
                      {"NEW a 1000000000 1000000000", "1:1", "1000000000 x 1000000000 is too large"},
                      {"NEW a 1000000 1000000", "1:5", "out of memory"},
                      {"a = [1]\nx = a[0.5,0]", "2:5", "a neighbour's distance must be a whole number"},
                      {"a = [1]\nx = [(a) 1]", "2:5", "an entry of a matrix must be a number"},
                      {"x = stencil([1 1], [1])", "1:5", "odd sides"},
                      {"def g z=0\ng 0 0 a", "2:1", "has no size"},
                      {"def g z=0\ng [0] [0 0] a", "2:1", "1 x 1 and 1 x 2"},
                      {"def g A=[(1 / 0)]\ng 0 [0] a", "2:1", "A has a weight that is infinite"},
                      {"def g z=0\ng 0 [0] a 1e20", "2:1", "steps, and the limit is"},
                      {"def g bits=8 method=rk4\ng 0 [0] a", "2:1", "fixed-point Euler"},
                      {"k = [1]\ndef g { y = k * x }\ng 0 [0] a 1", "3:1", "no other image"},
                      {"dynamics d x\nx' = x[0,256]\nend\na = [1]\nd a 1", "5:1", "the limit is 255"},
                      {"s = \"ab\"\nrepeat 99\ns = \"{s}{s}\"\nend", "3:5", "a string is limited"},
                      {"OUTPUT a.png 1", "1:1", "expected an image"},
                      {"OUTPUT no/folder/a.npy [1]", "1:1", "no/folder"},
                  });
}

TEST_CASE("errors of channels and Hopfield memories") {
  check_errors(2, {{"STACK a", "1:1", "expected: STACK FIRST MORE... OUT"}});
  check_errors(1,
               {
                   {"STACK 1 2 a", "1:1", "expected an image, but found 1"},
                   {"NEW a 1 2 channels=3\nCHANNEL a 3 b", "2:1",
                    "no channel 3 in an image of 1 x 2 x 3: they count from 0 to 2"},
                   {"HOPFIELD_TRAIN [1 0 0 -1] n", "1:1", "2 of 4 cells hold something else, such as 0"},
                   {"HOPFIELD_TRAIN (sqrt([1 -1])) n", "1:1", "such as nan"},
                   {"NEW a 1 2 filters=3 fill=1\nHOPFIELD_TRAIN a n", "2:1", "are (3, 1, 1, 2), but must be an image"},
                   {"NEW n 1 2 filters=2\nHOPFIELD_RECALL n 1 x", "2:1", "must be (height, width, height, width)"},
                   {"HOPFIELD_RECALL [1 1] [1; 1] x", "1:1", "of 2 x 1, but the net holds patterns of 1 x 2"},
                   {"NEW p 1 2 channels=3\nHOPFIELD_RECALL [1 1] p x", "2:1", "of 1 x 2 x 3, but the net holds"},
                   {"HOPFIELD_RECALL [1 1] ([1 1] / 0) x", "1:1", "the probe holds an infinity or a NaN"},
                   {"HOPFIELD_RECALL ([0 1] / 0) 1 x", "1:1", "the net holds an infinity or a NaN"},
               });
}

TEST_CASE("an error shows its line, a caret under the place, and the includes that led there") {
  const Workplace workplace;
  workplace.write("main.cdo", "\ninclude lib/part.cdo\n");
  workplace.write("lib/part.cdo", "-- é\r\n\té = 1 + * 2\r\n");
  CHECK(cnum({"main.cdo"}).errors ==
        "lib/part.cdo:2:10: error: found '*' but expected a value\n"
        "    \té = 1 + * 2\n"
        "    \t        ^\n"
        "main.cdo:2:9: note: included from here\n");
}

}  // namespace cnum::test
