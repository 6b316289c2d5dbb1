// JSON in both directions from one description. A type lists its fields once, in a function
// `void transfer(const json::Node&, Type&)`, and that list serves the writer and the reader alike. It also
// keeps nlohmann/json, which is slow to compile, inside one translation unit.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heisen::json {

/// One value in a document that is being read or written. Reading throws std::runtime_error, with
/// the path of the value, when it is missing or has the wrong type.
class Node {
 public:
  bool reading() const { return m_reading; }

  template <class T>
  void field(const char* name, T& value) const {
    transfer(member(name), value);
  }

  /// A field that is left out when it has no value.
  template <class T>
  void field(const char* name, std::optional<T>& value) const {
    if (m_reading && has(name)) value.emplace();
    if (value) field(name, *value);
  }

  /// A string or a list that is left out when it is empty.
  template <class T>
  void unless_empty(const char* name, T& value) const {
    if (m_reading ? has(name) : !value.empty()) field(name, value);
  }

  /// A field that follows from the others: written, and not read back.
  template <class T>
  void derived(const char* name, T value) const {
    if (!m_reading) field(name, value);
  }

  /// A 64-bit number as a string, because many readers hold numbers as doubles.
  void wide(const char* name, std::uint64_t& value) const;

  /// A value that the program holds as its JSON text.
  void embedded(std::string& text) const;

  /// An enumerator as `names[value]`.
  template <class Enum>
  void choice(Enum& value, std::span<const std::string_view> names) const {
    value = static_cast<Enum>(choice_index(static_cast<std::size_t>(value), names));
  }

  void scalar(bool& value) const;
  void scalar(double& value) const;
  void scalar(std::string& value) const;
  void scalar(std::int64_t& value) const;
  void scalar(std::uint64_t& value) const;

  /// Makes this an array of `size` elements or, when reading, returns how many it has.
  std::size_t array(std::size_t size) const;
  std::size_t size() const;
  /// When writing, these two add what is not there yet, which leaves nodes for its siblings dangling.
  Node element(std::size_t index) const;
  Node member(const char* name) const;
  [[noreturn]] void fail(std::string_view problem) const;

  static std::string write(const std::function<void(const Node&)>& fill, bool indented);
  static void read(std::string_view text, const std::function<void(const Node&)>& take);

 private:
  Node(void* value, bool reading, std::string path)
      : m_value(value), m_reading(reading), m_path(std::move(path)) {}
  bool has(const char* name) const;
  std::size_t choice_index(std::size_t index, std::span<const std::string_view> names) const;

  void* m_value;
  bool m_reading;
  std::string m_path;  ///< Kept only when reading.
};

inline void transfer(const Node& node, bool& value) { node.scalar(value); }
inline void transfer(const Node& node, double& value) { node.scalar(value); }
inline void transfer(const Node& node, std::string& value) { node.scalar(value); }

template <std::integral T>
void transfer(const Node& node, T& value) {
  std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t> widened = value;
  node.scalar(widened);
  value = static_cast<T>(widened);
  if (value != widened) node.fail("is out of range");
}

template <class T>
void transfer(const Node& node, std::vector<T>& values) {
  values.resize(node.array(values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) transfer(node.element(i), values[i]);
}

template <class T, std::size_t Size>
void transfer(const Node& node, std::array<T, Size>& values) {
  if (node.array(Size) != Size) node.fail("has the wrong length");
  for (std::size_t i = 0; i < Size; ++i) transfer(node.element(i), values[i]);
}

/// Bytes that are not UTF-8 become U+FFFD.
template <class T>
std::string write(T value, bool indented = false) {
  return Node::write([&](const Node& root) { transfer(root, value); }, indented);
}

template <class T>
T read(std::string_view text) {
  T value{};
  Node::read(text, [&](const Node& root) { transfer(root, value); });
  return value;
}

}  // namespace heisen::json
