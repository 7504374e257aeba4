#pragma once

namespace nz {

// A doubly linked list of records that have `next` and `previous` members.
template <typename Node>
class List {
 public:
  struct Iterator {
    Node* node;
    Node& operator*() const { return *node; }
    void operator++() { node = node->next; }
    bool operator==(const Iterator&) const = default;
  };
  Iterator begin() const { return {first_}; }
  Iterator end() const { return {nullptr}; }

  bool empty() const { return first_ == nullptr; }
  Node* first() const { return first_; }

  void push_front(Node* node) { link(node, nullptr, first_); }
  void push_back(Node* node) { link(node, last_, nullptr); }

  void remove(Node* node) {
    (node->previous ? node->previous->next : first_) = node->next;
    (node->next ? node->next->previous : last_) = node->previous;
  }

  Node* pop_front() {
    Node* node = first_;
    if (node != nullptr) remove(node);
    return node;
  }

 private:
  void link(Node* node, Node* previous, Node* next) {
    node->previous = previous;
    node->next = next;
    (previous ? previous->next : first_) = node;
    (next ? next->previous : last_) = node;
  }

  Node* first_ = nullptr;
  Node* last_ = nullptr;
};

}  // namespace nz
