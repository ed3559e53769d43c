#include "vm/instructions/tables.h"

#include <fmt/format.h>

#include "backends/base/error.h"
#include "vm/instructions/animations.h"
#include "vm/instructions/catalogue.h"
#include "vm/instructions/files.h"
#include "vm/io/growing_file.h"
#include "vm/io/naming.h"
#include "vm/io/table.h"

namespace cnum {
namespace {

struct TableFile {
  Index columns = 0;
  io::GrowingFile file;
};

// By io::identity_of().
using TableFiles = std::map<std::filesystem::path, TableFile>;

TableFiles& table_files(Context& context) {
  return context.settings().keeps_tables ? context.lasting<TableFiles>() : context.kept<TableFiles>();
}

void check_columns(Index before, Index now) {
  if (before != now) throw Error(fmt::format("the table has {} column(s), but this row has {}", before, now));
}

// An operand of APPEND: a text, or rows of numbers. One row stands for each of many.
struct Block {
  const Text* text = nullptr;
  Matrix numbers;
  bool is_single = false;

  Number at(Index row, Index col) const {
    return {.value = numbers.entries[(numbers.height == 1 ? 0 : row) * numbers.width + col], .single = is_single};
  }
};

struct Blocks {
  std::vector<Block> all;
  Index rows = 1;
  Index columns = 0;
};

Blocks blocks_of(const Call& call, const std::vector<Value>& values) {
  Blocks blocks;
  for (const Value& value : values) {
    Block& block = blocks.all.emplace_back();
    if (const auto* literal = std::get_if<MatrixPtr>(&value)) {
      block.numbers = **literal;
    } else if (is_image(value) || number_in(value)) {
      block.numbers = call.tracer().matrix(value);
      const auto* number = std::get_if<Number>(&value);
      block.is_single =
          number != nullptr ? number->single : is_image(value) && call.context().settings().precision == Precision::f32;
    } else {
      block.text = &std::get<Text>(value);
    }
    const Index rows = block.numbers.height;
    if (rows != 1 && blocks.rows != 1 && rows != blocks.rows)
      throw Error(
          fmt::format("one operand has {} rows and another {}; each must have as many, or one", blocks.rows, rows));
    if (rows != 1) blocks.rows = rows;
    blocks.columns += block.numbers.width;
  }
  return blocks;
}

// A cell of f32 goes in as the number that it prints as, which rounds back to it.
double entry_of(const Number& number) {
  return number.single && std::isfinite(number.value) ? *parse_number(to_string(number)) : number.value;
}

// The table stays on the host, and grows in place while only its register holds it.
void append_to_register(Call& call, const Blocks& blocks) {
  constexpr long kRegisterAndOperand = 2;
  if (call.find("header") != nullptr) throw Error("header= is for a file; a register's table gets one from OUTPUT");
  const Value& old = call["table"];
  const auto* held = std::get_if<MatrixPtr>(&old);
  const bool is_own = held != nullptr && held->use_count() == kRegisterAndOperand &&
                      std::get_deleter<std::default_delete<Matrix>>(*held) != nullptr;
  const std::shared_ptr<Matrix> table =
      is_own ? std::const_pointer_cast<Matrix>(*held) : std::make_unique<Matrix>(Matrix{0, blocks.columns, {}});
  if (!is_own && !is_unwritten(old)) {
    const std::vector<Value> start{old};
    Block block = std::move(blocks_of(call, start).all.front());
    for (double& entry : block.numbers.entries) entry = entry_of({.value = entry, .single = block.is_single});
    *table = std::move(block.numbers);
  }
  table->first_variable = 0;
  check_columns(table->width, blocks.columns);
  check_limits({table->height + blocks.rows + 1, table->width});
  for (const Block& block : blocks.all) {
    if (block.text != nullptr)
      throw Error(
          fmt::format("a register's table holds only numbers, and {} can go only to a file", describe(*block.text)));
  }
  for (Index row = 0; row < blocks.rows; ++row, ++table->height) {
    for (const Block& block : blocks.all) {
      for (Index col = 0; col < block.numbers.width; ++col) table->entries.push_back(entry_of(block.at(row, col)));
    }
  }
  call.give("table", MatrixPtr(table));
}

void check_is_table(const std::string& file) {
  if (io::kind_of(file) != io::FileKind::table)
    throw Error("APPEND writes .csv, .tsv or .txt, and " + file + " is none");
}

void append_to_file(Call& call, const Blocks& blocks) {
  TableRows rows{.file = call.text("table"), .columns = blocks.columns};
  check_is_table(rows.file);
  const char separator = io::separator_for(rows.file);
  for (Index row = 0; row < blocks.rows; ++row) {
    for (const Block& block : blocks.all) {
      for (Index col = 0; col < block.numbers.width; ++col) {
        rows.lines +=
            block.text != nullptr ? io::text_field(block.text->text, separator) : to_string(block.at(row, col));
        rows.lines += separator;
      }
    }
    rows.lines.back() = '\n';
  }
  rows.header = call.find("header") != nullptr ? io::header_line(call.text("header"), rows.columns, separator)
                                               : io::guard_before(rows.lines, rows.columns, separator);
  struct Headers : std::map<std::string, std::string> {};
  const std::string header = call.find("header") != nullptr ? call.text("header") : "";
  if (call.context().kept<Headers>().try_emplace(rows.file, header).first->second != header && !header.empty())
    call.context().warn(fmt::format("header= has no effect, as an earlier APPEND has begun {}", rows.file));
  call.context().out().flush();  // The file may be standard output.
  append_rows(call.context(), rows);
  call.give("table", call["table"]);
}

void append(Call& call) {
  std::vector<Value> values = call.all("more");
  values.insert(values.begin(), call["value"]);
  const Blocks blocks = blocks_of(call, values);
  std::holds_alternative<Text>(call["table"]) ? append_to_file(call, blocks) : append_to_register(call, blocks);
}

void foresee_append(const Call& call, Foresight& foresight) {
  if (call.find("table") != nullptr && !std::holds_alternative<Text>(call["table"])) return;
  if (const std::string* file = foresee_write(call, "table", foresight)) {
    check_is_table(*file);
    io::check_writable(*file);
  }
}

}  // namespace

void append_rows(Context& context, const TableRows& rows) {
  if (auto& held = context.kept<Animations>().held) return held->rows.push_back(rows);
  if (!context.backend().communicator().is_root()) return;
  io::naming_the_file("write", rows.file, [&] {
    TableFiles& files = table_files(context);
    const std::filesystem::path name = io::identity_of(rows.file);
    if (const auto known = files.find(name); known != files.end()) {
      check_columns(known->second.columns, rows.columns);
      return known->second.file.add(rows.lines);
    }
    if (context.kept<Animations>().is_source(name))
      throw Error("this run has read it, and APPEND would begin it afresh; to keep its rows, first OUTPUT them to it");
    files.emplace(name, TableFile{rows.columns, io::GrowingFile::begun(rows.file, rows.header + rows.lines)});
  });
}

void note_table(Context& context, const std::string& file, Index columns) {
  table_files(context).insert_or_assign(io::identity_of(file), TableFile{columns, io::GrowingFile(file)});
}

std::vector<Instruction> table_instructions() {
  return {{.name = "APPEND",
           .summary = "Adds a row to a table, in a register or a file.",
           .operands =
               {{"table", Type::table,
                 "A register, which is made if it is new; or a .csv, .tsv or .txt file, which each run begins afresh."},
                {"value", Type::anything,
                 "A number; for a file also a string. A table gives its columns, and a row for each of its own."},
                {"more", Type::anything, "Likewise, further to the right.", Presence::repeated}},
           .options = {{"header", Type::text, "A file's column names, separated by spaces."}},
           .example = "for h in [1 0.5 0.25]\n    APPEND squares h (h * h)\nend",
           .run = append,
           .foresee = foresee_append}};
}

}  // namespace cnum
