// The usual ways in which a flag stands for a field of Choices, or of the options in it.
#pragma once

#include <limits>

#include "engine/flags/table.hpp"
#include "engine/flags/values.hpp"

namespace heisen::flags {

using Text = const std::string&;

template <class Field, class Owner>
auto& field(auto& choices, Field Owner::*member) {
  if constexpr (std::is_same_v<Owner, Options>) {
    return choices.common().*member;
  } else if constexpr (std::is_same_v<Owner, RunOptions>) {
    return choices.run.*member;
  } else if constexpr (std::is_same_v<Owner, CheckOptions>) {
    return choices.check.*member;
  } else if constexpr (std::is_same_v<Owner, protocol::LaunchFilter>) {
    return choices.filter.*member;
  } else {
    return choices.*member;
  }
}

/// The flag takes no value, and sets the field to `Given`.
template <auto Member, bool Given = true>
constexpr Binding as_switch{
    [](Choices& to, Text, Text) { field(to, Member) = Given; },
    [](const Choices& from) { return field(from, Member) == Given ? Words{""} : Words{}; }};

/// The field may be optional, here and in as_choice.
template <auto Member, std::uint64_t Low, std::uint64_t High = std::numeric_limits<std::uint64_t>::max()>
constexpr Binding as_count{
    [](Choices& to, Text flag, Text text) { field(to, Member) = parse_count(flag, text, Low, High); },
    [](const Choices& from) {
      const std::optional<std::uint64_t> count = field(from, Member);
      return count ? Words{std::to_string(*count)} : Words{};
    }};

/// `Names` are indexed by `Enum`.
template <auto Member, class Enum, const auto& Names>
constexpr Binding as_choice{[](Choices& to, Text flag, Text text) {
                              field(to, Member) = static_cast<Enum>(parse_choice(flag, text, Names));
                            },
                            [](const Choices& from) {
                              const std::optional<Enum> choice = field(from, Member);
                              return choice ? Words{std::string(Names.at(static_cast<std::size_t>(*choice)))}
                                            : Words{};
                            }};

template <auto Member>
constexpr Binding as_text{[](Choices& to, Text, Text text) { field(to, Member) = text; },
                          [](const Choices& from) { return Words{field(from, Member)}; }};

template <auto Member>
constexpr Binding as_list{[](Choices& to, Text, Text text) { field(to, Member).push_back(text); },
                          [](const Choices& from) { return field(from, Member); }, true};

}  // namespace heisen::flags
