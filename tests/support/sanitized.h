#pragma once

namespace cnum::test {

// The code is then some thirty times slower, so long tests run fewer cases, or none.
#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

}  // namespace cnum::test
