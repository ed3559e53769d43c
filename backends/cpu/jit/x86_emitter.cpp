// VectorCode as AVX2 or AVX-512, for the System V calling convention.
#include <xbyak/xbyak.h>

#include <deque>

#include "backends/cpu/jit/machine_code.h"
#include "backends/cpu/jit/registers.h"

namespace cnum::cpu::jit {
namespace {

using Xbyak::Address;
using Xbyak::Operand;
using Xbyak::Reg64;
using Xbyak::Xmm;

// The stack frame, in places of 64 bytes.
constexpr int kPlaceBytes = 64;
constexpr int kOperandsPlace = 1;  // Those of a `mend`. Place 0 holds the loop's counts.
constexpr int kSavedPlace = kOperandsPlace + 5;
constexpr int kSlotsPlace = kSavedPlace + 32;

// The slow half of Op::mend. Its five operands lie a place apart.
template <class Cell>
void mend_lanes(Cell* operands, int function, int lanes) {
  constexpr std::ptrdiff_t kApart = kPlaceBytes / sizeof(Cell);
  for (Cell* lane = operands; lane < operands + lanes; ++lane) {
    if (lane[kApart] <= lane[2 * kApart]) continue;
    *lane = static_cast<Cell>(
        minivm::apply<double>(static_cast<minivm::Opcode>(function), lane[3 * kApart], lane[4 * kApart]));
  }
}

// The instruction for cells of this precision: NAME with ps or pd.
#define CNUM_FLOAT(name, ...) (is_single_ ? name##ps(__VA_ARGS__) : name##pd(__VA_ARGS__))

// rdi holds the numbers, rsi the views' ends, r8 the upcoming row, and rax the column, which counts up to 0 in bytes.
class Emitter : private Xbyak::CodeGenerator {
 public:
  Emitter(const VectorCode& code, std::span<const std::int64_t> pitches, void* memory, std::size_t bytes)
      : CodeGenerator(bytes, memory),
        code_(code),
        pitches_(pitches),
        is_single_(code.target.is_single()),
        is_wide_(code.target.is_wide()),
        registers_(
            code, [this](Vector id, int reg) { fetch(id, vector(reg)); },
            [this](Vector id, int reg) { vmovups(address_of(id), vector(reg)); }) {}

  void write() {
    enter();
    Xbyak::Label next_rows;
    Xbyak::Label next_round;
    L(next_rows);
    mov(rax, first_column_);
    for (int index = 0; const VectorCode::Carry& carry : code_.carries) compute_first(carry.first, index++);
    align(16);
    L(next_round);
    view_in_r11_ = Registers::kAbsent;
    write_round();
    for (int line = 0; line < round_bytes(); line += kPlaceBytes) prefetcht1(ptr[r8 + rax + line]);
    add(rax, round_bytes());
    jnz(next_round, T_NEAR);
    for (std::size_t view = 0; view < pitches_.size(); ++view) {
      const auto down = static_cast<std::uint32_t>(pitches_[view] * code_.rows);
      view < bases_.size() ? add(bases_[view], down) : add(qword[rsi + 8 * view], down);
    }
    dec(rounds_down_);
    jnz(next_rows, T_NEAR);
    leave_frame();
    write_mending();
  }

 private:
  // A `mend` whose lanes are not all valid goes here, outside the loop.
  struct Detour {
    Xbyak::Label there;
    Xbyak::Label back;
    std::array<int, 5> operands{};
    int result = 0;
    int function = 0;
  };

  int round_bytes() const { return code_.vectors * code_.target.vector_bytes; }
  Xmm vector(int reg) const { return Xmm(is_wide_ ? Operand::ZMM : Operand::YMM, reg); }
  Xmm in_register(Vector id) { return vector(registers_.fetched(id)); }
  Address place(int index, int more = 0) const { return ptr[rsp + (index * kPlaceBytes + more)]; }

  void enter() {
    for (const Reg64& reg : kept_for_caller_) push(reg);
    mov(rax, rsp);
    sub(rsp, 0x1000'0000);  // The frame's size is known only at the end.
    frame_size_at_ = getSize() - 4;
    and_(rsp, -kPlaceBytes);
    mov(callers_stack_, rax);
    neg(rdx);
    mov(first_column_, rdx);
    mov(rounds_down_, rcx);
    for (std::size_t view = 0; view < std::min(pitches_.size(), bases_.size()); ++view)
      mov(bases_[view], qword[rsi + 8 * view]);
    for (const Vector id : registers_.kept_numbers()) fetch(id, vector(registers_.of(id)));
  }

  void leave_frame() {
    rewrite(frame_size_at_, static_cast<std::uint64_t>(kSlotsPlace + registers_.slots()) * kPlaceBytes, 4);
    vzeroupper();
    mov(rsp, callers_stack_);
    for (auto reg = kept_for_caller_.rbegin(); reg != kept_for_caller_.rend(); ++reg) pop(*reg);
    ret();
  }

  Address cells_at(const Node& node) {
    const auto [view, row, col] = node.at;
    if (view >= std::ssize(bases_) && std::exchange(view_in_r11_, view) != view) mov(r11, qword[rsi + 8L * view]);
    const std::int64_t offset = row * pitches_[view] + std::int64_t{col} * code_.target.cell_bytes;
    return ptr[(view < std::ssize(bases_) ? bases_[view] : r11) + rax + offset];
  }

  Xbyak::RegExp number_at(const Node& node) const { return rdi + std::int64_t{node.at[0]} * code_.target.cell_bytes; }

  // A number is broadcast, which only wide instructions can do.
  Address address_of(Vector id) {
    const Node& node = code_.nodes[id];
    if (node.op == Op::number) return ptr_b[number_at(node)];
    return node.op == Op::load ? cells_at(node) : place(kSlotsPlace + registers_.slot_of(id));
  }

  void fetch(Vector id, const Xmm& to) {
    const Node& node = code_.nodes[id];
    if (node.op != Op::number) return vmovups(to, address_of(id));
    is_single_ ? vbroadcastss(to, ptr[number_at(node)])
               : vbroadcastsd(static_cast<const Xbyak::Ymm&>(to), ptr[number_at(node)]);
  }

  // A carry's first value is a load, perhaps capped.
  void compute_first(Vector id, int carry) {
    const Xmm to = vector(Registers::of_carry(carry));
    const Node& node = code_.nodes[id];
    fetch(node.op == Op::load ? id : node.operands[0], to);
    if (node.op != Op::load) binary(node, to, to, address_of(node.operands[1]));
  }

  bool can_stay_in_memory(Vector id) const {
    return registers_.stays_in_memory(id) && (is_wide_ || code_.nodes[id].op != Op::number);
  }

  // Calls use(operand), for an instruction's last operand.
  template <class Use>
  void with_last(Vector id, const Use& use) {
    if (can_stay_in_memory(id)) return use(address_of(id));
    use(in_register(id));
  }

  void write_round() {
    for (Vector id = 0; id < std::ssize(code_.nodes); ++id) {
      const Node& node = code_.nodes[id];
      if (node.op < Op::store || (node.op != Op::store && !registers_.is_needed(id))) continue;
      registers_.begin(id);
      if (node.op < Op::add) {
        write_unary(node);
      } else if (node.op < Op::fma) {
        write_binary(node);
      } else if (node.op < Op::choose) {
        write_fused(node);
      } else {
        node.op == Op::choose ? write_choice(node) : write_mend(node);
      }
    }
    registers_.begin(static_cast<Vector>(code_.nodes.size()));
    for (int index = 0; const VectorCode::Carry& carry : code_.carries) {
      const Xmm to = vector(Registers::of_carry(index++));
      const int from = registers_.of(carry.next);
      from == Registers::kAbsent ? fetch(carry.next, to) : vmovaps(to, vector(from));
    }
  }

  void write_unary(const Node& node) {
    constexpr std::uint8_t kDownward = 9;  // With no exception for an inexact result.
    const Xmm a = in_register(node.operands[0]);
    if (node.op == Op::store) return vmovups(cells_at(node), a);
    const Xmm to = vector(registers_.result(node.operands[0]));
    const auto bits = static_cast<std::uint8_t>(node.at[0]);
    if (node.op == Op::sqrt) return CNUM_FLOAT(vsqrt, to, a);
    if (node.op == Op::shift_left) return is_single_ ? vpslld(to, a, bits) : vpsllq(to, a, bits);
    if (node.op == Op::shift_right) return is_single_ ? vpsrld(to, a, bits) : vpsrlq(to, a, bits);
    if (node.op == Op::word_shift_right) return vpsrld(to, a, bits);
    if (node.op == Op::to_word) return vcvttps2dq(to, a);
    if (node.op == Op::from_word) return vcvtdq2ps(to, a);
    is_wide_ ? CNUM_FLOAT(vrndscale, to, a, kDownward) : CNUM_FLOAT(vround, to, a, kDownward);
  }

  void write_binary(const Node& node) {
    Vector a = node.operands[0];
    Vector b = node.operands[1];
    const bool commutes =
        node.op == Op::add || node.op == Op::multiply || (node.op >= Op::bit_and && node.op < Op::byte_products);
    if (node.op == Op::join || (commutes && can_stay_in_memory(a))) std::swap(a, b);
    const Xmm first = in_register(a);
    // These two cannot broadcast a number.
    if (!can_stay_in_memory(b) || node.op == Op::byte_products || node.op == Op::half_products) registers_.fetched(b);
    const int reg = registers_.result(registers_.dies(a) ? a : b);
    with_last(b, [&](const Operand& second) { binary(node, vector(reg), first, second); });
  }

  void binary(const Node& node, const Xmm& to, const Xmm& a, const Operand& b) {
    constexpr std::uint8_t kSmallerSizeWithFirstSign = 2;
    const auto lane = static_cast<std::uint8_t>(node.at[0]);
    switch (node.op) {
      case Op::add:
        return CNUM_FLOAT(vadd, to, a, b);
      case Op::subtract:
        return CNUM_FLOAT(vsub, to, a, b);
      case Op::multiply:
        return CNUM_FLOAT(vmul, to, a, b);
      case Op::divide:
        return CNUM_FLOAT(vdiv, to, a, b);
      case Op::min:
        return CNUM_FLOAT(vmin, to, a, b);
      case Op::max:
        return CNUM_FLOAT(vmax, to, a, b);
      case Op::bit_and:
        return CNUM_FLOAT(vand, to, a, b);
      case Op::bit_or:
        return CNUM_FLOAT(vor, to, a, b);
      case Op::bit_xor:
        return CNUM_FLOAT(vxor, to, a, b);
      case Op::int_add:
        return is_single_ ? vpaddd(to, a, b) : vpaddq(to, a, b);
      case Op::word_multiply:
        return vpmulld(to, a, b);
      case Op::byte_products:
        return vpmaddubsw(to, a, b);
      case Op::half_products:
        return vpmaddwd(to, a, b);
      case Op::signed_min:
        return vpminsd(to, a, b);
      case Op::unsigned_min:
        return vpminud(to, a, b);
      case Op::cap:
        return CNUM_FLOAT(vrange, to, a, b, kSmallerSizeWithFirstSign);
      case Op::scale:
        return CNUM_FLOAT(vscalef, to, a, b);
      default:
        return is_single_ ? valignd(to, a, b, lane) : valignq(to, a, b, lane);
    }
  }

  // The result overwrites an operand: one that dies, or else a copy.
  void write_fused(const Node& node) {
    auto [a, b, c, d, e] = node.operands;
    if (can_stay_in_memory(a) || (registers_.dies(b) && !registers_.dies(a))) std::swap(a, b);
    const Xmm factor = in_register(a);
    if (registers_.dies(a) && !registers_.dies(c) && a != c) {
      const Xmm other = in_register(b);
      if (!can_stay_in_memory(c)) registers_.fetched(c);
      registers_.result(a);
      return with_last(c, [&](const Operand& addend) {
        if (node.op == Op::fma) return CNUM_FLOAT(vfmadd213, factor, other, addend);
        node.op == Op::fms ? CNUM_FLOAT(vfmsub213, factor, other, addend)
                           : CNUM_FLOAT(vfnmadd213, factor, other, addend);
      });
    }
    const Xmm addend = in_register(c);
    if (!can_stay_in_memory(b)) registers_.fetched(b);
    const Xmm to = vector(registers_.result(c));
    if (to.getIdx() != addend.getIdx()) vmovaps(to, addend);
    with_last(b, [&](const Operand& other) {
      if (node.op == Op::fma) return CNUM_FLOAT(vfmadd231, to, factor, other);
      node.op == Op::fms ? CNUM_FLOAT(vfmsub231, to, factor, other) : CNUM_FLOAT(vfnmadd231, to, factor, other);
    });
  }

  // Into k1, or else into the register that it gives.
  Xmm compare(Vector a, std::uint8_t relation, Vector b) {
    const Xmm first = in_register(a);
    const Xmm second = in_register(b);
    const Xmm mask = is_wide_ ? first : vector(registers_.temporary());
    is_wide_ ? CNUM_FLOAT(vcmp, k1, first, second, relation) : CNUM_FLOAT(vcmp, mask, first, second, relation);
    return mask;
  }

  void write_choice(const Node& node) {
    const auto [a, b, c, d, e] = node.operands;
    const Xmm then = in_register(c);
    const Xmm otherwise = in_register(d);
    const Xmm mask = compare(a, static_cast<std::uint8_t>(node.at[0]), b);
    const Xmm to = vector(registers_.result(registers_.dies(c) ? c : d));
    is_wide_ ? CNUM_FLOAT(vblendm, to | k1, otherwise, then) : CNUM_FLOAT(vblendv, to, otherwise, then, mask);
  }

  void write_mend(const Node& node) {
    constexpr std::uint8_t kNotLessOrEqual = 22;
    Detour& detour = detours_.emplace_back();
    for (int i = 0; i < 5; ++i) detour.operands[i] = registers_.fetched(node.operands[i]);
    const Xmm mask = compare(node.operands[1], kNotLessOrEqual, node.operands[2]);
    detour.result = registers_.result(node.operands[0]);
    detour.function = node.at[0];
    if (detour.result != detour.operands[0]) vmovaps(vector(detour.result), vector(detour.operands[0]));
    is_wide_ ? kortestw(k1, k1) : vtestps(mask, mask);
    jnz(detour.there, T_NEAR);
    L(detour.back);
    view_in_r11_ = Registers::kAbsent;
  }

  // The function's number is passed in r11.
  void write_mending() {
    if (detours_.empty()) return;
    Xbyak::Label mending;
    for (Detour& detour : detours_) {
      L(detour.there);
      for (int i = 0; i < 5; ++i) vmovups(place(kOperandsPlace + i), vector(detour.operands[i]));
      mov(r11d, detour.function);
      call(mending);
      vmovups(vector(detour.result), place(kOperandsPlace));
      jmp(detour.back, T_NEAR);
    }
    const std::array lost{rax, rcx, rdx, rsi, rdi,
                          r8,  r9,  r10, r11};  // With the return address, they keep rsp aligned.
    const int below = 8 * static_cast<int>(lost.size() + 1);
    L(mending);
    for (const Reg64& reg : lost) push(reg);
    for (int reg = 0; reg < code_.target.registers(); ++reg) vmovups(place(kSavedPlace + reg, below), vector(reg));
    vzeroupper();
    lea(rdi, place(kOperandsPlace, below));
    mov(esi, r11d);
    mov(edx, code_.target.lanes());
    mov(rax, is_single_ ? reinterpret_cast<std::uintptr_t>(mend_lanes<float>)
                        : reinterpret_cast<std::uintptr_t>(mend_lanes<double>));
    call(rax);
    for (int reg = 0; reg < code_.target.registers(); ++reg) vmovups(vector(reg), place(kSavedPlace + reg, below));
    for (auto reg = lost.rbegin(); reg != lost.rend(); ++reg) pop(*reg);
    ret();
  }

  const VectorCode& code_;
  std::span<const std::int64_t> pitches_;
  bool is_single_;
  bool is_wide_;
  Registers registers_;
  const std::array<Reg64, 6> kept_for_caller_{rbx, rbp, r12, r13, r14, r15};
  const std::array<Reg64, 10> bases_{rbx, rcx, rdx, r9, r10, r12, r14, r15, rbp, r13};  // Of the first views.
  const Address callers_stack_ = qword[rsp];
  const Address first_column_ = qword[rsp + 8];
  const Address rounds_down_ = qword[rsp + 16];
  int view_in_r11_ = Registers::kAbsent;
  std::size_t frame_size_at_ = 0;
  std::deque<Detour> detours_;
};

#undef CNUM_FLOAT

}  // namespace

bool emit(const VectorCode& code, std::span<const std::int64_t> pitches, void* memory, std::size_t bytes) {
  Emitter(code, pitches, memory, bytes).write();
  return true;
}

}  // namespace cnum::cpu::jit
