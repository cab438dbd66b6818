#pragma once

// A default argument cannot follow a parameter pack, so a function that takes clauses and wants its CallSite needs an
// overload for each number of them. With more clauses than these cover, the line is unknown.

namespace errand::detail {

template <class... Clauses>
concept HasNoOverload = sizeof...(Clauses) == 0 || sizeof...(Clauses) > 24;

}

// ERRAND_LIST_3(F) is F(1), F(2), F(3).
#define ERRAND_LIST_1(F) F(1)
#define ERRAND_LIST_2(F) ERRAND_LIST_1(F), F(2)
#define ERRAND_LIST_3(F) ERRAND_LIST_2(F), F(3)
#define ERRAND_LIST_4(F) ERRAND_LIST_3(F), F(4)
#define ERRAND_LIST_5(F) ERRAND_LIST_4(F), F(5)
#define ERRAND_LIST_6(F) ERRAND_LIST_5(F), F(6)
#define ERRAND_LIST_7(F) ERRAND_LIST_6(F), F(7)
#define ERRAND_LIST_8(F) ERRAND_LIST_7(F), F(8)
#define ERRAND_LIST_9(F) ERRAND_LIST_8(F), F(9)
#define ERRAND_LIST_10(F) ERRAND_LIST_9(F), F(10)
#define ERRAND_LIST_11(F) ERRAND_LIST_10(F), F(11)
#define ERRAND_LIST_12(F) ERRAND_LIST_11(F), F(12)
#define ERRAND_LIST_13(F) ERRAND_LIST_12(F), F(13)
#define ERRAND_LIST_14(F) ERRAND_LIST_13(F), F(14)
#define ERRAND_LIST_15(F) ERRAND_LIST_14(F), F(15)
#define ERRAND_LIST_16(F) ERRAND_LIST_15(F), F(16)
#define ERRAND_LIST_17(F) ERRAND_LIST_16(F), F(17)
#define ERRAND_LIST_18(F) ERRAND_LIST_17(F), F(18)
#define ERRAND_LIST_19(F) ERRAND_LIST_18(F), F(19)
#define ERRAND_LIST_20(F) ERRAND_LIST_19(F), F(20)
#define ERRAND_LIST_21(F) ERRAND_LIST_20(F), F(21)
#define ERRAND_LIST_22(F) ERRAND_LIST_21(F), F(22)
#define ERRAND_LIST_23(F) ERRAND_LIST_22(F), F(23)
#define ERRAND_LIST_24(F) ERRAND_LIST_23(F), F(24)

// clang-format off
#define ERRAND_FOR_EACH_ARITY(DEFINE) \
  DEFINE(ERRAND_LIST_1) DEFINE(ERRAND_LIST_2) DEFINE(ERRAND_LIST_3) DEFINE(ERRAND_LIST_4) DEFINE(ERRAND_LIST_5) \
  DEFINE(ERRAND_LIST_6) DEFINE(ERRAND_LIST_7) DEFINE(ERRAND_LIST_8) DEFINE(ERRAND_LIST_9) DEFINE(ERRAND_LIST_10) \
  DEFINE(ERRAND_LIST_11) DEFINE(ERRAND_LIST_12) DEFINE(ERRAND_LIST_13) DEFINE(ERRAND_LIST_14) DEFINE(ERRAND_LIST_15) \
  DEFINE(ERRAND_LIST_16) DEFINE(ERRAND_LIST_17) DEFINE(ERRAND_LIST_18) DEFINE(ERRAND_LIST_19) DEFINE(ERRAND_LIST_20) \
  DEFINE(ERRAND_LIST_21) DEFINE(ERRAND_LIST_22) DEFINE(ERRAND_LIST_23) DEFINE(ERRAND_LIST_24)
// clang-format on

#define ERRAND_CLAUSE_TYPE(n) class Clause##n
#define ERRAND_CLAUSE_REFERENCE(n) Clause##n&& clause##n
#define ERRAND_CLAUSE_VALUE(n) Clause##n clause##n
#define ERRAND_CLAUSE(n) clause##n
#define ERRAND_MOVED_CLAUSE(n) std::move(clause##n)
