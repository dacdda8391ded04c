// The labels that the viewer reads from names.

import assert from "node:assert/strict";
import { test } from "node:test";

import { labelsOf } from "../viewer/names.ts";

const labels = (...names: string[]) => labelsOf(names, (place) => `#${place}`);

test("a name is shortened", () => {
  for (const [name, label] of [
    ["core::fmt::Formatter::pad", "Formatter::pad"],
    ["<core::fmt::Formatter>::pad", "Formatter::pad"],
    ["<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "Vec::drop"],
    ["<&mut W as core::fmt::Write>::write_str", "W::write_str"],
    ["<[T] as app::Sum>::sum", "<[T] as Sum>::sum"],
    ["syn::gen::clone::<impl core::clone::Clone for syn::Expr>::clone", "Expr::clone"],
    ["app::run::{{closure}}::{{closure}}", "app::run::{{closure}}::{{closure}}"],
    ["core::ptr::drop_in_place::<app::Job<fn(u8) -> (u8, u8)>>", "ptr::drop_in_place"],
    ["draw(std::string const&)", "draw(string const&)"],
    ["std::string gfx::name<int>(std::vector<int> const&)", "gfx::name"],
    ["gfx::Point::operator()(int) const", "Point::operator()"],
    ["gfx::Point::operator<=>(gfx::Point const&) const", "Point::operator<=>"],
    ["gfx::Point::operator[](int)", "Point::operator[]"],
    ["gfx::Point::operator->()", "Point::operator->"],
    ["gfx::Point::operator+=(int)", "Point::operator+="],
    ["gfx::Point::operator bool() const", "Point::operator bool"],
    ["bool gfx::operator< <int>(int, int)", "gfx::operator<"],
    ["operator<<(std::ostream&, gfx::Point)", "operator<<(ostream&, Point)"],
    ["operator new(unsigned long)", "operator new(unsigned long)"],
    ["(anonymous namespace)::step(int)", "(anonymous namespace)::step"],
    ["runtime.mallocgc", "runtime.mallocgc"],
    ["~lib/array/Array<i32>#push", "~lib/array/Array<i32>#push"],
    ["a::b<", "a::b<"],
    ["#12", "#12"],
  ]) {
    assert.equal(labels(name)[0], label, name);
  }
});

test("labels keep the part that tells functions apart", () => {
  const drop = (type: string) => `core::ptr::drop_in_place<${type}>`;
  assert.deepEqual(labels(drop("syn::Expr"), drop("syn::Item"), drop("a::Item"), drop("T"), drop("T")), [
    "ptr::drop_in_place<Expr>",
    "ptr::drop_in_place<syn::Item>",
    "ptr::drop_in_place<a::Item>",
    "ptr::drop_in_place<T> #3",
    "ptr::drop_in_place<T> #4",
  ]);
  assert.deepEqual(labels("<a::A as b::Debug>::fmt", "<a::A as b::Display>::fmt"), [
    "<A as Debug>::fmt",
    "<A as Display>::fmt",
  ]);
  assert.deepEqual(labels("ns::f(int)", "ns::f(char)"), ["ns::f(int)", "ns::f(char)"]);
  assert.deepEqual(labels("a::io::read", "b::io::read"), ["a::io::read", "b::io::read"]);
});
